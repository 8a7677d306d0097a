#version 130
void main() {
    float a = 1.0 @ 2.0; // error at 19: `@`
}
