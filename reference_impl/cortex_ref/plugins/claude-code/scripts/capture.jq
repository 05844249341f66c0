# What is kept of a subagent's report, and of any other text. cortex.ts and privacy.py redact by the same rules.
# jq 1.8 crashes on a module that includes another, so the other modules take `redacted` as an argument.

def max_bytes: 2000;

# jq compiles a pattern at each use, and the "i" flag or \w makes that up to 20 times slower.
def name: "[Pp]\\n*[Rr]\\n*[Ii]\\n*[Vv]\\n*[Aa]\\n*[Tt]\\n*[Ee]";

# Classifies the text that follows one "<".
def tag:
  if test("\\A\\s*\(name)(?![A-Za-z0-9_:.-])") then "open"
  elif test("\\A\\s*/\\s*\(name)\\s*>") then "close"
  else null end;

# Takes a tag's attributes, up to the next "<". Gives the quote that is still open there, or null.
def open_quote:
  (match("\\A(?:[^>\"']++|(?<=[A-Za-z])'|\"[^\"]*+\"|'[^']*+')*+([\"'])") | .captures[0].string) // null;

# Moves past one "<" and the text after it. A closing tag inside an attribute's quotes closes nothing.
def step($piece):
  ($piece | tag) as $tag
  | if .quote then {depth: (.depth + if $tag == "open" then 1 else 0 end), quote: (.quote + $piece | open_quote)}
    elif $tag == "open" then
      {depth: (.depth + 1), quote: ($piece | open_quote), shown: (if .depth == 0 then "[REDACTED]" else null end)}
    elif $tag == "close" and .depth > 1 then {depth: (.depth - 1)}
    elif $tag == "close" then {depth: 0, shown: ($piece | sub("\\A[^>]*>"; ""))}
    else {depth, shown: (if .depth == 0 then "<" + $piece else null end)} end;

# The text in pieces, with each outermost private span replaced. An unclosed one runs to the end.
# Splitting on "<" visits the text once, however many tags it holds.
def redacted_pieces:
  if test(name) | not then [.] else
    split("<") | [.[0], foreach .[1:][] as $piece ({depth: 0}; step($piece); .shown // "")] | map(select(. != ""))
  end;

def redacted: redacted_pieces | add // "";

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
