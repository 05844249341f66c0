# yaml-language-server: $schema=hookproof.schema.json
format: 1
plugin: ".."
scenarios:
  handles UserPromptSubmit:
    - event: UserPromptSubmit
      expect:
        outcome: allowed

  # keeps .env safe:
  #   - tool: Write
  #     with: {file_path: .env}
  #     expect: denied
