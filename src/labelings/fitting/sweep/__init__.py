"""The sweep of every ray: for few distinct rows, however close to a tie."""
