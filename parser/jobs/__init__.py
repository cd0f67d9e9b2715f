"""Work on a large corpus in shards: in this process, in worker processes or on Ray."""
