#version 430
layout(location = 3) noperspective in mat2 turn;
out vec4 colour;
void main() {
    colour = vec4(turn[0], turn[1] * 0.5);
}
