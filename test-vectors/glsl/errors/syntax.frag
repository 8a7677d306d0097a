#version 130
void main() {
    float a = 1.0 +; // error at 20: unexpected `;`
}
