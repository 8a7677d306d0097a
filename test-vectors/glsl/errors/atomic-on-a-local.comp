#version 430
layout(local_size_x = 1) in;
void main() {
    uint own[8];
    atomicAdd(own[7], 1u); // error at 5: atomicAdd
}
