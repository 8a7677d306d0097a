#version 130
void main() {
    if (gl_FragCoord.x) discard; // error at 9: expected bool, found float
}
