//! The `.shader_test` and GLSL front end, the typed IR and the reference interpreter.
