"""Each series' return and risk, from its reported cells or after filling."""

from nsom_engine.risk.figures import Risk, risk_of

__all__ = ["Risk", "risk_of"]
