# Prints what is wrong with a real program's report, or nothing.
#
# $known     the text of findings.txt
# $program   a name from table.sh
# $setting   what a known finding can be limited to: the driver, and "cold" or "warm"
# $commands  the fewest commands that the program enqueues

def names: .sites[].stack[] | .function // empty, (.module // empty | split("/")[-1]);
def is($row): .severity == $row.severity and .rule == $row.rule and any(names; . == $row.place);

[$known | split("\n")[] | [splits(" +")]
  | select(.[0] == $program and .[4:] - ($setting | split(" ")) == [])
  | {severity: .[1], rule: .[2], place: .[3]}] as $rows
| (.findings | map(select(.severity != "note"))) as $found
| (select(.commands_checked < $commands)
    | "\(.commands_checked) commands were checked, of \($commands) or more"),
  (select(.suppressed + .unlisted.error + .unlisted.warning > 0)
    | "findings were suppressed or left out"),
  ($found[] | select(any(is($rows[]); .) | not) | "unknown \(.severity) \(.rule): \(.message)"),
  ($rows[] | . as $row | select(any($found[]; is($row)) | not)
    | "missing \(.severity) \(.rule) in \(.place)")
