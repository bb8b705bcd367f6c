# The installed CMS pileup card, stopped after particle flow.
# The caller sets RandomSeed, Collisions, Distribution and ExtraCollisions, and links the card and pool.pileup here.

source delphes_card_CMS_PileUp.tcl

set ExecutionPath {
  PileUpMerger
  Nothing
  ExtraPileUp
  AllCollisions
  ParticlePropagator

  ChargedHadronTrackingEfficiency
  ElectronTrackingEfficiency
  MuonTrackingEfficiency
  ChargedHadronMomentumSmearing
  ElectronMomentumSmearing
  MuonMomentumSmearing
  TrackMerger

  ECal
  HCal
  ElectronFilter
  TrackPileUpSubtractor

  NeutrinoFilter
  TreeWriter
}

set PileUpMerger::PileUpFile pool.pileup
set PileUpMerger::MeanPileUp $Collisions
set PileUpMerger::PileUpDistribution $Distribution

# Delphes's uniform pileup always starts from zero. For a range, PileUpMerger adds the lower end,
# and ExtraPileUp adds between 0 and ExtraCollisions more, to an empty leading collision.
module Efficiency Nothing {
  set InputArray Delphes/stableParticles
  set OutputArray particles
  set EfficiencyFormula {0}
}

module PileUpMerger ExtraPileUp {
  set InputArray Nothing/particles
  set PileUpFile pool.pileup
  set PileUpDistribution 1
  set MeanPileUp [expr {$::ExtraCollisions / 2.0}]
  set ZVertexSpread $::PileUpMerger::ZVertexSpread
  set TVertexSpread $::PileUpMerger::TVertexSpread
  set VertexDistributionFormula $::PileUpMerger::VertexDistributionFormula
}

module Merger AllCollisions {
  add InputArray PileUpMerger/stableParticles
  add InputArray ExtraPileUp/stableParticles
  set OutputArray particles
}

set ParticlePropagator::InputArray AllCollisions/particles

# Delphes 3.5.1 gets HardEnergyFraction wrong on particle-flow neutrals but right on the towers that they come from.
set TreeWriter::Branch {
  NeutrinoFilter/filteredParticles Particle GenParticle
  HCal/eflowTracks EFlowTrack Track
  ECal/eflowPhotons EFlowPhoton Tower
  HCal/eflowNeutralHadrons EFlowNeutralHadron Tower
  ECal/ecalTowers ECalTower Tower
  HCal/hcalTowers HCalTower Tower
}
