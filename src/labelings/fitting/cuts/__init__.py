"""Branch and cut on conflicts: for tied data of any rank."""
