"""Real algebraic numbers as data: from formulas to one number field."""
