"""Why one cell holds what it does."""

from nsom_engine.explaining.cell import Explanation, MapVotes, Vote, explain
from nsom_engine.explaining.surroundings import Peer, SimilarRow

__all__ = ["Explanation", "MapVotes", "Peer", "SimilarRow", "Vote", "explain"]
