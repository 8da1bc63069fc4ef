# Prints what is wrong with the report on a file of forms, or nothing.
#
# $source   its text. A line that ends in `// BUG [RULE]` is the innermost frame of a finding, by
#           default kernel-out-of-bounds, and `// WARNING RULE` and `// NOTE RULE` likewise. Both
#           accesses of a race are marked, and of an unset value the read. A line that ends in
#           `// CALL` is a further frame of some finding. No other finding may come.
# $variant  "wrong", or "legal", where the marks do not count

def trim: sub("^\\s+"; "") | sub("\\s+$"; "");

# Numbered as the compiler does.
def lines:
  foreach ($source | split("\n")[] | trim) as $text ({next: 1};
    {line: .next, next: (($text | capture("^#line (?<n>[0-9]+)").n | tonumber) // .next + 1)};
    {line, source: $text});

def place: {line, source: (.source // "" | trim)};
def marked_sites:
  if .rule | endswith("-race") then .sites[0, 1]
  elif .rule == "kernel-uninitialised" then .sites[1]
  else .sites[0] end;
def show: "line \(.line): \(.source)";

[lines | select($variant == "wrong")] as $lines
| [$lines[] | . + (.source | capture("// (?<mark>BUG|WARNING|NOTE)( (?<rule>[a-z-]+))?$"))
  | {line, source, rule: (.rule // "kernel-out-of-bounds"),
     severity: (if .mark == "BUG" then "error" else .mark | ascii_downcase end)}] as $due
| (.findings | map(select(.severity != "note" or (.rule | endswith("-race"))))) as $findings
| [$findings[] | (marked_sites | .stack[0] | place) + {rule, severity}] as $found
| (($due - $found)[] | "missed \(.severity) \(.rule) at \(show)"),
  (($found - $due)[] | "false \(.severity) \(.rule) at \(show)"),
  (($lines | map(select(.source | endswith("// CALL")))) - [$findings[].sites[0].stack[1:][] | place]
    | .[] | "no finding has a frame at \(show)"),
  (select($variant == "legal" and .launches_checked_in_part > 0) | "\(.launches_checked_in_part) launches were checked in part"),
  (select(.launches == 0 or .launches_checked != .launches)
    | "\(.launches_checked) of \(.launches) launches were checked: \(.kernels_unchecked)")
