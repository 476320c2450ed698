"""An outcome that is the time to an event, such as death or relapse."""
