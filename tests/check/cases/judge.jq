# Prints what is wrong with a report of `clferry check`, or nothing.
#
# $severities  "error", "warning" or "error|warning"; or, for a legal program, "legal", "note" (one
#              is due) or "legal|warning" (one is tolerated)
# $rules       the rules that fit, separated by "|"; with "legal", those that may not even be notes
# $source      the text of $file; $start is a line of the scenario's heading, or 0 for a case
# $status      the launcher's exit status

# The marked lines of the scenario, and of the functions that are in no scenario.
def marked_lines:
  reduce ($source | split("\n") | to_entries[]) as {key: $index, value: $text} ({lines: []};
    if $text | startswith("SCENARIO(") then .foreign = true else . end
    | if $index + 1 == $start then .foreign = false else . end
    | if ($text | endswith("// BUG") or endswith("// NOTE")) and (.foreign | not)
      then .lines += [$index + 1] else . end
    | if $text | startswith("}") then .foreign = false else . end)
  | .lines;

def lines_named: [.sites[].stack[] | select(.file // "" | split("/")[-1] == $file) | .line] | unique;
def among($alternatives): IN($alternatives | split("|")[]);
# In a file that marks lines of kernels, a finding must name one of those too.
def names_kernel_line:
  ($source | contains("KERNEL BUG") | not) or any(.sites[].stack[]; .source // "" | contains("KERNEL BUG"));
def fits: (.severity | among($severities)) and (.rule | among($rules)) and names_kernel_line;
def summary: map("\(.severity) \(.rule) at \(lines_named)") | join(", ");

marked_lines as $marked
| ($severities | startswith("legal") or . == "note") as $legal
| (.findings | map(select(($severities == "legal|warning" and fits) | not))) as $found
| ($found | map(select(.severity != "note"))) as $serious
| ($found | map(select(.severity != "note" or (.rule | among($rules))))) as $relevant
| if ($legal and ($status != 0 or $serious != [])) or ($severities == "legal" and $relevant != [])
  then
    "legal, but"
  elif $legal and .commands_checked == 0 and $start == 0 then
    "no command was checked;"
  elif $legal and .launches_checked == 0 and ($source | contains("KERNEL BUG")) then
    "no launch was checked (\(.kernels_unchecked));"
  elif ($severities | startswith("legal") | not)
    and (any($found[]; fits and any(lines_named[]; IN($marked[]))) | not) then
    "wanted \($severities) \($rules) at \($marked);"
  elif ($status == 66) != any($serious[]; .severity == "error") then
    "the status does not match the findings:"
  else
    empty
  end
| "\(.) exit \($status), found: \($relevant | if . == [] then "nothing" else summary end)"
