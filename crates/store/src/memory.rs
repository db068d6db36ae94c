//! Workspace memory: short, attributed notes, one store per project.
