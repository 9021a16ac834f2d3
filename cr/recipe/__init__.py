"""What the staged recipes need beside the stages themselves: stamps, merging the jobs' outputs, and a template."""
