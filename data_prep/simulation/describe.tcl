# Follows a card, and makes Delphes stop and print its wiring, one "@ MODULE PARAMETER WORDS..." a line.

set lines [list "" "@ Card ExecutionPath [join $ExecutionPath]"]
foreach name $ExecutionPath {
  foreach pattern {*Array IsEcal Bz Radius HalfLength PResolutionFormula} {
    foreach variable [info vars ::${name}::$pattern] {
      lappend lines "@ $name [namespace tail $variable] [join [set $variable]]"
    }
  }
}
error [join $lines "\n"]
