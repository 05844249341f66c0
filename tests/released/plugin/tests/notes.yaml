version: 1
interactions:
- request:
    method: POST
    uri: http://localhost:7438/notes?key=SCRUBBED&max_tokens=SCRUBBED
    body: '{"session": "af9cc54e-a3bd-4ccb-b2fb-661a1e2c2c91", "text": "Hello SCRUBBED", "signing_key": "sample-key"}'
    headers: {}
  response:
    status:
      code: 201
      message: Created
    headers:
      content-type:
      - application/json
    body:
      string: '{"id": 7, "title": "Café Hello", "session": "af9cc54e-a3bd-4ccb-b2fb-661a1e2c2c91", "access_token":
        "SCRUBBED"}'
- request:
    method: POST
    uri: http://localhost:7438/notes?key=SCRUBBED&max_tokens=SCRUBBED
    body: '{"session":"af9cc54e-a3bd-4ccb-b2fb-661a1e2c2c91","text":"Goodbye","signing_key":"sample-key"}'
    headers: {}
  response:
    status:
      code: 201
      message: Created
    headers:
      content-type:
      - application/json
    body:
      string: '{"id": 8, "title": "Café Goodbye", "session": "af9cc54e-a3bd-4ccb-b2fb-661a1e2c2c91", "access_token":
        "SCRUBBED"}'
