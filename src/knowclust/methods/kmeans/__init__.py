"""What the estimators with centres share: seeding, descent, and pairs as groups or prices."""
