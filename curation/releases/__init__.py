"""Named, immutable snapshots of a dataset."""
