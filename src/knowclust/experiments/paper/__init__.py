"""The papers' tables and figures, and the ledger of their claims, drawn from run records alone."""
