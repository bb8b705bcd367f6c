"""Remedies that several refusals share."""

PARTICLE_FLOW = """In Delphes, the card's TreeWriter needs
    add Branch EFlowMerger/eflow ParticleFlowCandidate ParticleFlowCandidate
for ATLAS_PileUp, FCChh_PileUp and the cards in CMS_PhaseII/, but
    add Branch EFlowMergerAllTracks/eflow ParticleFlowCandidate ParticleFlowCandidate
for CMS_PileUp. So does CMS_PhaseII_140PU_conf4, where you must also replace TrackMerger/tracks
by Calorimeter/eflowTracks in that module."""
ALL_PARTICLES = "In Delphes, the one line for Particle must be `add Branch Delphes/allParticles Particle GenParticle`."
JET_CONSTITUENTS = "jet constituents only. Pileup removal needs the whole event; make PFNano with allPF."
