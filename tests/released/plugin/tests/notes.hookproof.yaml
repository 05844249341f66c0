format: 1
scenarios:
  files each prompt:
    world:
      cassette: notes.yaml
      env: {NOTES_TOKEN: made-up-token}
    steps:
      - prompt: Hello <secret>between us</secret>
        expect: {model: Filed as note 7}
      - prompt: Goodbye
        expect: {model: Filed as note 8}
    expect: {snapshot: filed}
