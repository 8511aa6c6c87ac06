"""Database plumbing: snapshots, prepared reads, batched writes, and the triggers that protect records."""
