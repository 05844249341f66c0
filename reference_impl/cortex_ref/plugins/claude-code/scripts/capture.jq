# What is kept of a subagent's report.

def max_bytes: 2000;

# jq compiles a pattern at each use, and the "i" flag or \w makes that up to 20 times slower.
def name: "[Pp][Rr][Ii][Vv][Aa][Tt][Ee]";

# Classifies the text that follows one "<".
def tag:
  if test("\\A\\s*\(name)(?![A-Za-z0-9_:.-])") then "open"
  elif test("\\A\\s*/\\s*\(name)\\s*>") then "close"
  else null end;

# The text in pieces, with each outermost private span replaced. An unclosed one runs to the end.
# Splitting on "<" visits the text once, however many tags it holds.
def redacted_pieces:
  if test(name) | not then [.] else
    split("<")
    | [.[0], foreach .[1:][] as $piece ({depth: 0};
        ($piece | tag) as $tag
        | if $tag == "open" then {depth: (.depth + 1), shown: (if .depth == 0 then "[REDACTED]" else "" end)}
          elif $tag == "close" and .depth > 1 then {depth: (.depth - 1), shown: ""}
          elif $tag == "close" then {depth: 0, shown: ($piece | sub("\\A[^>]*>"; ""))}
          else {depth, shown: (if .depth == 0 then "<" + $piece else "" end)} end;
        .shown)]
    | map(select(. != ""))
  end;

def truncate:
  .[:max_bytes]
  | until(utf8bytelength <= max_bytes; .[:length - ((utf8bytelength - max_bytes + 3) / 4 | floor)]);

# The observation's fields, as JSON, or "" if there is nothing to keep.
# Compaction also fires SubagentStop, with an empty agent_type.
def captured:
  (if .agent_type == "" then "" else (.last_assistant_message | strings) // "" end)
  | redacted_pieces as $pieces
  | ($pieces[:max_bytes] | map(.[:max_bytes]) | add // "" | truncate) as $content
  | ($pieces | map(utf8bytelength) | add) as $original_bytes
  | if $content | test("\\S") | not then "" else
      {
        title: "Passive capture from subagent",
        type: "passive",
        scope: "project",
        content: $content,
        truncated: ($original_bytes > max_bytes),
        original_bytes: $original_bytes,
        stored_bytes: ($content | utf8bytelength)
      } | tojson
    end;
