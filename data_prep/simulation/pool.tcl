# Stores minimum-bias collisions for root2pileup, with no detector.

set ExecutionPath {
  Acceptance
  TreeWriter
}

# The calorimeters end at |eta| = 5. The margin covers the spread of the vertices along the beam.
module Efficiency Acceptance {
  set InputArray Delphes/stableParticles
  set OutputArray particles
  set UseMomentumVector true
  set EfficiencyFormula {abs(eta) < 5.5}
}

module TreeWriter TreeWriter {
  add Branch Acceptance/particles Particle GenParticle
}
