-- When the root was made, where the file system says: a deleted folder's inode is soon used again.
ALTER TABLE codebases ADD COLUMN root_born_ns INTEGER;
