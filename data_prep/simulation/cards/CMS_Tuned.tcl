# Delphes's CMS pileup card, brought close to CMS's particle flow.
# The yields of soft particles and the vertexing follow collisions that CMS recorded in 2015 (CMS open data, run 258750),
# and the tracks' resolution follows CMS's full simulation. docs/simulation.md compares them.

source delphes_card_CMS_PileUp.tcl

# A formula with one value for each range of |eta|, given as: upper edge, value, upper edge, value, ...
proc by_eta {args} {
  set low 0
  foreach {high value} $args {
    lappend terms "(abs(eta) >= $low && abs(eta) < $high) * ($value)"
    set low $high
  }
  return [join $terms +]
}

# Tracks. Efficiencies go by a track's direction, not by where it meets the calorimeter.

set tracking [by_eta 1.5 0.95 2.42 0.88 2.65 {0.88 * (2.65 - abs(eta)) / 0.35}]
set ChargedHadronTrackingEfficiency::EfficiencyFormula "($tracking) * (pt > 0.15) / (1 + (0.25 / pt)^4)"
set ChargedHadronTrackingEfficiency::UseMomentumVector true

set smearing {sqrt((0.0105 * cosh(eta)^0.7)^2 + (0.00012 * pt * cosh(eta))^2)}
set ChargedHadronMomentumSmearing::ResolutionFormula $smearing
set MuonMomentumSmearing::ResolutionFormula $smearing
set ElectronMomentumSmearing::ResolutionFormula [by_eta 1.5 0.02 2.7 0.04]

set DzResolution {sqrt(0.03^2 + (0.085 * cosh(eta)^1.5 / pt^0.85)^2)}
set VertexFitEfficiency {0.69 * (1 - exp(-(pt / 0.23)^2))}

# Barrel and endcaps, with less noise and lower thresholds.

set ECal::EnergyMin 0.3
set ECal::EnergySignificanceMin 1
set ECal::ResolutionFormula [by_eta \
  1.5 {sqrt(0.008^2 * energy^2 + 0.05^2 * energy + 0.08^2)} \
  5 {sqrt(0.015^2 * energy^2 + 0.10^2 * energy + 0.7^2)}]

set HCal::EnergySignificanceMin 1.5
set HCal::ResolutionFormula {sqrt(0.09^2 * energy^2 + 1.1^2 * energy^2 / (energy + 4))}

# The forward calorimeter, which keeps every cell above a low threshold.

module Efficiency ForwardParticles {
  set InputArray ParticlePropagator/stableParticles
  set OutputArray particles
  set EfficiencyFormula {abs(eta) > 2.958}
}

foreach {name like threshold resolution} {
  ForwardECal ECal 0.8 {sqrt(0.09^2 * energy^2 + 1.0^2 * energy)}
  ForwardHCal HCal 2.0 {sqrt(0.11^2 * energy^2 + 2.0^2 * energy^2 / (energy + 10))}
} {
  module SimpleCalorimeter $name {
    set ParticleInputArray ForwardParticles/particles
    set EFlowTowerOutputArray neutrals
    set SmearTowerCenter true
    set EnergySignificanceMin 0
    set PhiBins {}
    for {set step -18} {$step <= 18} {incr step} {add PhiBins [expr {$step * acos(-1) / 18}]}
    foreach edge {2.958 3.125 3.3 3.475 3.65 3.825 4 4.175 4.35 4.525 4.7 5} {
      add EtaPhiBins -$edge $PhiBins $edge $PhiBins
    }
  }
  set ${name}::EnergyMin $threshold
  set ${name}::ResolutionFormula $resolution
  foreach parameter {TrackInputArray IsEcal EnergyFraction} {set ${name}::$parameter [set ${like}::$parameter]}
}

# Soft neutrals. In each range of |eta|, the first number is the share of the softest that is lost, and the second
# scales their pT. Both fade within a few GeV, so hard particles keep a response of 1.

set EFlowMergerAllTracks::InputArray HCal/eflowTracks
set EFlowMerger::InputArray TrackPileUpSubtractor/eflowTracks
set NeutralTowerMerger::InputArray {}
set added {ForwardParticles ForwardECal ForwardHCal}

foreach {name input ranges} {
  Photons ECal/eflowPhotons {1.5 0.51 1.14  2.5 0.90 0.95  2.958 0.72 1.5}
  NeutralHadrons HCal/eflowNeutralHadrons {1.5 0.77 0.75  2.5 0.84 0.92  2.958 0.87 1.5}
  ForwardPhotons ForwardECal/neutrals {5 0 0.83}
  ForwardHadrons ForwardHCal/neutrals {5 0.05 0.57}
} {
  set found {}
  set scale {}
  foreach {edge lost softest} $ranges {
    add found $edge "1 - $lost * exp(-pt / 2.5)"
    add scale $edge "1 + ($softest - 1) * exp(-pt / 3)"
  }
  module Efficiency Found$name {set OutputArray neutrals}
  set Found${name}::InputArray $input
  set Found${name}::EfficiencyFormula [eval by_eta $found]
  module EnergyScale $name {set OutputArray neutrals}
  set ${name}::InputArray Found$name/neutrals
  set ${name}::ScaleFormula [eval by_eta $scale]
  foreach merger {EFlowMergerAllTracks EFlowMerger NeutralTowerMerger} {add ${merger}::InputArray $name/neutrals}
  add added Found$name $name
}

set stock $ExecutionPath
set ExecutionPath {}
foreach name $stock {
  add ExecutionPath $name
  if {$name == "HCal"} {set ExecutionPath [concat $ExecutionPath $added]}
}
