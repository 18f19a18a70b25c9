"""Reading what a solver gives, a reply or a diff, into a patch."""
