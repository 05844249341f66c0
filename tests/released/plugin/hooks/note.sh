#!/bin/bash
body=$(jq -c '{session: .session_id, text: .prompt, signing_key: "sample-key"}')
reply=$(curl -s -m 20 -H "Authorization: Bearer $NOTES_TOKEN" -d "$body" "http://localhost:7438/notes?key=PROJ-1&max_tokens=100")
jq -r '"Filed as note \(.id): \(.title)"' <<<"$reply"
