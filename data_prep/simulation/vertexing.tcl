# Follows detector.tcl: measures where and when each track began, and picks the tracks that vertex fits may use.
# A card may set the three formulas itself. The defaults follow CMS's full simulation with the pixel detector of 2017.

if {![info exists DzResolution]} {
  # mm
  set DzResolution {sqrt(0.025^2 + (0.06 * cosh(eta)^1.5 / pt^0.85)^2)}
}
if {![info exists VertexFitEfficiency]} {
  set VertexFitEfficiency {0.86 * (1 - exp(-pt / 0.13))}
}
if {![info exists TimeResolution]} {
  # s; the design value of CMS's timing layer
  set TimeResolution {30e-12}
}

# Only dz is taken from here. Delphes reads a formula of "0.0" as a request for a histogram, and "0" as none.
module TrackSmearing MeasuredDz {
  set InputArray $::Tracks
  set OutputArray tracks
  set Bz 1
  set DZResolutionFormula $::DzResolution
  foreach exact {D0 P CtgTheta Phi} {set ${exact}ResolutionFormula 0}
}

module TimeSmearing MeasuredTime {
  set InputArray MeasuredDz/tracks
  set OutputArray tracks
  variable TimeResolution $::TimeResolution
}

module Efficiency VertexFit {
  set InputArray $::Tracks
  set OutputArray tracks
  set UseMomentumVector true
  set EfficiencyFormula $::VertexFitEfficiency
}

add ExecutionPath MeasuredDz MeasuredTime VertexFit
add Output::Branch MeasuredTime/tracks MeasuredTrack Track
add Output::Branch VertexFit/tracks FitTrack GenParticle
