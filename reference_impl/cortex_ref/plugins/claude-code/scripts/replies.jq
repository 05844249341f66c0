# Checks on the server's replies, which arrive as one array. A wrong reply is an error.

def require(condition): if condition then . else error("unexpected reply") end;

def replies($count): require(length == $count);

def session($wanted): require({id, project, directory} == $wanted and (.started_at | type == "string"));

# Upstream's server writes an empty list as null.
def list: if . == null then [] else require(type == "array") end;

def one_line($limit): .[:$limit] | explode | map(if . < 32 or . == 8232 or . == 8233 then 32 else . end) | implode;

# At most 20 short lines, so that the hook's output stays under the host's cap.
def titles(redacted):
  list[:20]
  | map(require(.title | type == "string") | "- [\((.type | strings) // "note" | redacted | one_line(20))] \(.title | redacted | one_line(100))")
  | join("\n");

def seconds_since:
  (capture("\\A(?<time>.{19})(\\.[0-9]+)?(Z|(?<sign>[+-])(?<hours>[0-9]{2}):(?<minutes>[0-9]{2}))\\z") // error("not a time"))
  | (((.hours // "0" | tonumber) * 60 + (.minutes // "0" | tonumber)) * (if .sign == "-" then -60 else 60 end)) as $offset
  | (now | floor) - ((.time + "Z" | fromdateiso8601) - $offset);

def confirm_session($wanted): replies(1) | .[0] | session($wanted) | empty;

def memories($wanted; redacted): replies(2) | (.[0] | session($wanted)) as $_ | .[1] | titles(redacted);

# Takes the session, the newest observation and the time of the last nudge.
# Gives the present time if a nudge is due, else nothing.
def nudge_due($wanted):
  replies(3)
  | (.[0] | require(.id == $wanted.id) | .started_at | seconds_since) as $session_age
  | (.[1] | list | if . == [] then infinite else .[0].created_at | seconds_since end) as $since_save
  | select($session_age >= 300 and $since_save > 900 and now - .[2] > 900)
  | now | floor;

# Server mode's ids.
def is_uuid: test("\\A[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\\z"; "i");

# Takes the observation that was sent, then the reply.
def confirm_observation:
  replies(2)
  | require(.[1].id | if type == "string" then is_uuid else type == "number" and . > 0 end)
  | map({session_id, project, title, content, type, scope})
  | require(.[0] == .[1])
  | empty;
