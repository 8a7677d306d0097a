#version 300 es
precision mediump float;
in vec2 place[2];
flat in int layer;
uniform sampler2D picture;
out vec4 colour;
void main() {
    colour = texture(picture, place[0] + place[1]) * float(layer) * 0.25;
}
