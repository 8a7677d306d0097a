#version 400
void main() {
    dvec2 a; // unsupported at 11: the type `dvec2`
}
