# What is kept of a subagent's report.

def max_bytes: 2000;

# Classifies the text that follows one "<".
def tag:
  if test("\\A\\s*private(?![\\w:.-])"; "i") then "open"
  elif test("\\A\\s*/\\s*private\\s*>"; "i") then "close"
  else null end;

# Replaces each outermost private span. One that never closes runs to the end of the text.
# It splits on "<" because a global match in jq 1.6 takes quadratic time.
def redact:
  if test("private"; "i") | not then . else
    split("<")
    | [.[0], foreach .[1:][] as $piece ({depth: 0};
        ($piece | tag) as $tag
        | if $tag == "open" then {depth: (.depth + 1), shown: (if .depth == 0 then "[REDACTED]" else "" end)}
          elif $tag == "close" and .depth > 1 then {depth: (.depth - 1), shown: ""}
          elif $tag == "close" then {depth: 0, shown: ($piece | split(">")[1:] | join(">"))}
          else {depth, shown: (if .depth == 0 then "<" + $piece else "" end)} end;
        .shown)]
    | add
  end;

def truncate:
  .[:max_bytes]
  | until(utf8bytelength <= max_bytes; .[:length - ((utf8bytelength - max_bytes + 3) / 4 | floor)]);

# The observation's fields, as JSON, or "" if there is nothing to keep.
# Compaction also fires SubagentStop, with an empty agent_type.
def captured:
  (if .agent_type == "" then "" else (.last_assistant_message | strings) // "" end | redact) as $text
  | ($text | truncate) as $content
  | if $content | test("\\S") | not then "" else
      {
        title: "Passive capture from subagent",
        type: "passive",
        scope: "project",
        content: $content,
        truncated: ($content != $text),
        original_bytes: ($text | utf8bytelength),
        stored_bytes: ($content | utf8bytelength)
      } | tojson
    end;
