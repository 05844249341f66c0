# The fields of a hook's event, as shell assignments.

# A shell variable cannot hold NUL.
def text: if type == "string" and (explode | all(. != 0)) then . else "" end;

def assignments(redacted; extra):
  (.session_id | text | redacted | if utf8bytelength <= 255 then . else "" end) as $id
  | @sh "session_id=\($id) session_path=\("/api/sessions/" + ($id | @uri))",
    @sh "prompt_id=\(.prompt_id | text | @uri) cwd=\(.cwd | text) extra=\(extra)";
