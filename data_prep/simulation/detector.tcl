# Follows a card: stops it after particle flow, draws its pileup from pool.pileup, and writes what the truth needs.
# The caller sets RandomSeed, Collisions, Distribution and ExtraCollisions, and from the card's wiring:
#   Path       its modules up to the end of particle flow
#   Merger     its PileUpMerger, which writes the arrays Merged and Vertices
#   Bypassed   for each module left out of Path: its output array, and the array to read instead
#   Tracks     the array of particle-flow tracks
#   Neutrals   for each array of neutrals: the array, its calorimeter, and its layer if that has two (0 or 1, else -1)

set MaxEvents 0
set SkipEvents 0

proc copy_parameters {from to} {
  foreach variable [info vars ::${from}::*] {
    set ::${to}::[namespace tail $variable] [set $variable]
  }
}

set ${Merger}::PileUpFile pool.pileup
set ${Merger}::MeanPileUp $Collisions
set ${Merger}::PileUpDistribution $Distribution

# Delphes's uniform pileup always starts from zero. For a range, the card's merger adds the lower end,
# and ExtraPileUp adds between 0 and ExtraCollisions more, to an empty leading collision.
module Efficiency Nothing {
  set InputArray Delphes/stableParticles
  set OutputArray particles
  set EfficiencyFormula {0}
}

module PileUpMerger ExtraPileUp {
  copy_parameters $::Merger ExtraPileUp
  set InputArray Nothing/particles
  set ParticleOutputArray stableParticles
  set VertexOutputArray vertices
  set PileUpDistribution 1
  set MeanPileUp [expr {$::ExtraCollisions / 2.0}]
}

module Merger AllCollisions {
  add InputArray $::Merged ExtraPileUp/stableParticles
  set OutputArray particles
}

array set Instead [concat $Bypassed [list $Merged AllCollisions/particles]]
set ExecutionPath {}
foreach name $Path {
  add ExecutionPath $name
  if {$name == $Merger} {add ExecutionPath Nothing ExtraPileUp AllCollisions}
  foreach variable [info vars ::${name}::*InputArray] {
    set arrays {}
    foreach array [set $variable] {
      if {[info exists Instead($array)]} {add arrays $Instead($array)} else {add arrays $array}
    }
    set $variable $arrays
  }
}

module PdgCodeFilter VisibleParticles {
  set InputArray Delphes/stableParticles
  set OutputArray particles
  add PdgCode 12 14 16 -12 -14 -16
}
add ExecutionPath VisibleParticles

# Vertices are written as particles, which keeps their order and leaves out their constituents.
module TreeWriter Output {
  add Branch VisibleParticles/particles Particle GenParticle
  add Branch $::Tracks EFlowTrack Track
  add Branch $::Vertices Collision GenParticle
  add Branch ExtraPileUp/vertices ExtraCollision GenParticle
}

# Delphes 3.5.1 gets HardEnergyFraction right only on the towers of a SimpleCalorimeter. So each layer of a
# Calorimeter gets one as its twin, which has the same cells, measures exactly and serves the truth alone.
set number 0
foreach {array calorimeter layer} $Neutrals {
  if {$layer >= 0} {
    set twin TrueEnergy$number
    module SimpleCalorimeter $twin {}
    copy_parameters $calorimeter $twin
    set ${twin}::ResolutionFormula {0}
    set ${twin}::EnergyFraction {}
    foreach {code fractions} [set ${calorimeter}::EnergyFraction] {
      add ${twin}::EnergyFraction $code [lindex $fractions $layer]
    }
    add ExecutionPath $twin
    set calorimeter $twin
  }
  if {![info exists ${calorimeter}::TowerOutputArray]} {set ${calorimeter}::TowerOutputArray towers}
  add Output::Branch $array Neutral$number Tower
  add Output::Branch $calorimeter/[set ${calorimeter}::TowerOutputArray] Tower$number Tower
  incr number
}
