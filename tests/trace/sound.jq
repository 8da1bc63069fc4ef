# Whether a trace is one that a viewer shows whole: slices of a track nest, tracks have names, and
# each arrow leads from the start of a call to the start of a command that is no earlier.
def ns: . * 1000 | round;
def place: "\(.pid) \(.tid) \(.ts | ns)";
def nests:
  2 as $slack # for rounding, on a machine that has been up for months
  | sort_by(.ts, -.dur)
  | reduce .[] as $slice ({open: [], nests: true};
      ($slice.ts | ns) as $begin | ($begin + ($slice.dur | ns)) as $finish
      | .open |= map(select(. > $begin + $slack))
      | .nests = (.nests and all(.open[]; . + $slack >= $finish))
      | .open += [$finish])
  | .nests;

.traceEvents
| map(select(.ph == "X")) as $slices
| INDEX($slices[]; place) as $starts
| INDEX(.[] | select(.name == "thread_name"); "\(.pid) \(.tid)") as $names
| (map(select(.cat == "flow")) | group_by(.id)) as $arrows
| all($slices | group_by(.pid, .tid)[]; nests and $names["\(.[0].pid) \(.[0].tid)"])
  and ($arrows | length) == ($slices | map(select(.cat == "kernel" or .cat == "transfer")) | length)
  and all($arrows[]; map(.ph) == ["s", "f"] and .[0].ts <= .[1].ts and $starts[.[1] | place]
    and ($starts[.[0] | place].name | startswith("clEnqueue")))
