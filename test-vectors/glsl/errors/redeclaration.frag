#version 130
void main() {
    float a; int a; // error at 18: `a` is already declared
}
