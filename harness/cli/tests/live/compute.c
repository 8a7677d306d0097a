/* Runs one workgroup of a Vulkan compute shader on fixed inputs.
 *
 *     compute save|check SHADER.spv RESULTS
 *
 * It saves what the shader wrote, or exits with 1 if that differs from what was saved.
 * test-vectors/live/vulkan/common.glsl declares the resources. */
#include "device.h"

enum { INVOCATIONS = 128, INPUT_WORDS = 4096, RESULT_WORDS = 128 * INVOCATIONS, SLICE_BYTES = 1024, INLINE_BYTES = 256 };
enum { SIDE = 8, SETS = 3 };

static const struct binding {
    uint32_t set, number, count;
    VkDescriptorType type;
    VkFormat format;
} BINDINGS[] = {
    {0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0},
    {0, 1, 4, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0},
    {0, 2, 4, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, 0},
    {1, 0, 20, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_FORMAT_R8G8B8A8_UNORM},
    {1, 1, 2, VK_DESCRIPTOR_TYPE_SAMPLER, 0},
    {1, 2, 2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_FORMAT_R32_UINT},
    {2, 0, 2, VK_DESCRIPTOR_TYPE_SAMPLER, 0},
    {2, 1, 2, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_FORMAT_R8G8B8A8_UNORM},
    {2, 2, 2, VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_FORMAT_R32_UINT},
    {2, 3, 2, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, VK_FORMAT_R32_UINT},
    {2, 4, INLINE_BYTES, VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 0},
    /* Not every GPU has it, so it takes the last random words. */
    {2, 5, 1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, VK_FORMAT_R64_UINT},
};

static VkBool32 has_wide_images;

static void open_device_for_compute(void)
{
    /* Debian 12's headers are older than VK_KHR_shader_subgroup_rotate. */
    struct {
        VkBaseOutStructure base;
        VkBool32 plain, clustered;
    } rotation = {.base.sType = 1000416000};
    VkPhysicalDeviceShaderImageAtomicInt64FeaturesEXT wide = {TYPE(PHYSICAL_DEVICE_SHADER_IMAGE_ATOMIC_INT64_FEATURES_EXT), .pNext = &rotation};
    const char *extensions[] = {"VK_KHR_shader_subgroup_rotate", "VK_EXT_shader_image_atomic_int64"};
    open_device(&wide, COUNT(extensions), extensions);
    has_wide_images = wide.shaderImageInt64Atomics;
}

/* Of random texels. */
static VkImageView make_image(VkFormat format, VkImageUsageFlags usage)
{
    VkImage image;
    VkImageCreateInfo info = {TYPE(IMAGE_CREATE_INFO), .imageType = VK_IMAGE_TYPE_2D, .format = format, .extent = {SIDE, SIDE, 1},
                              .mipLevels = 1, .arrayLayers = 1, .samples = 1, .tiling = VK_IMAGE_TILING_LINEAR, .usage = usage,
                              .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED};
    MUST(vkCreateImage(device, &info, NULL, &image));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image, &needs);
    uint32_t *words;
    MUST(vkBindImageMemory(device, image, allocate(needs, (void **)&words), 0));
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(device, image, &(VkImageSubresource){.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT}, &layout);
    for (size_t y = 0; y < SIDE; y++)
        for (size_t x = 0; x < (format == VK_FORMAT_R64_UINT ? 2 * SIDE : SIDE); x++)
            words[(layout.offset + y * layout.rowPitch) / 4 + x] = random_word();

    VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    VkImageMemoryBarrier change = {TYPE(IMAGE_MEMORY_BARRIER), .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
                                    .oldLayout = info.initialLayout, .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                                    .subresourceRange = whole};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, NULL, 0, NULL, 1, &change);
    VkImageView view;
    VkImageViewCreateInfo view_info = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = image, .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                       .format = format, .subresourceRange = whole};
    MUST(vkCreateImageView(device, &view_info, NULL, &view));
    return view;
}

/* Element N of an array of buffers is slice N of `source`. Each sampler wraps in a way of its own. */
static void describe(VkDescriptorSet set, struct binding binding, uint32_t element, VkBuffer source)
{
    VkDescriptorBufferInfo buffer = {source, element * SLICE_BYTES, binding.count > 1 ? SLICE_BYTES : VK_WHOLE_SIZE};
    VkDescriptorImageInfo image = {.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkBufferView texels = VK_NULL_HANDLE;
    if (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER || binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) {
        VkSamplerCreateInfo info = {TYPE(SAMPLER_CREATE_INFO), .addressModeU = element, .addressModeV = binding.set};
        MUST(vkCreateSampler(device, &info, NULL, &image.sampler));
    }
    if (binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER || binding.type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        VkBufferViewCreateInfo info = {TYPE(BUFFER_VIEW_CREATE_INFO), .buffer = source, .format = binding.format,
                                       .offset = buffer.offset, .range = SLICE_BYTES - 4 * element};
        MUST(vkCreateBufferView(device, &info, NULL, &texels));
    } else if (binding.format) {
        int is_stored = binding.type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
        image.imageView = make_image(binding.format, is_stored ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT);
    }
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), NULL, set, binding.number, element, 1, binding.type, &image, &buffer, &texels};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

static void fill_inline_block(VkDescriptorSet set, struct binding binding)
{
    uint32_t words[INLINE_BYTES / 4];
    for (size_t i = 0; i < COUNT(words); i++)
        words[i] = random_word();
    VkWriteDescriptorSetInlineUniformBlock block = {TYPE(WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK), NULL, sizeof words, words};
    VkWriteDescriptorSet write = {TYPE(WRITE_DESCRIPTOR_SET), &block, set, binding.number, 0, sizeof words, binding.type, NULL, NULL, NULL};
    vkUpdateDescriptorSets(device, 1, &write, 0, NULL);
}

/* Makes one set with all its resources, and returns it. */
static VkDescriptorSet make_set(uint32_t number, VkBuffer inputs, VkBuffer results, VkDescriptorSetLayout *layout)
{
    VkDescriptorSetLayoutBinding bindings[COUNT(BINDINGS)];
    VkDescriptorPoolSize sizes[COUNT(BINDINGS)];
    uint32_t count = 0;
    for (const struct binding *it = BINDINGS; it < BINDINGS + COUNT(BINDINGS); it++) {
        if (it->set == number) {
            sizes[count] = (VkDescriptorPoolSize){it->type, it->count};
            bindings[count++] = (VkDescriptorSetLayoutBinding){it->number, it->type, it->count, VK_SHADER_STAGE_COMPUTE_BIT, NULL};
        }
    }
    VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = count, .pBindings = bindings};
    MUST(vkCreateDescriptorSetLayout(device, &info, NULL, layout));
    VkDescriptorPoolInlineUniformBlockCreateInfo blocks = {TYPE(DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO), NULL, 1};
    VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), &blocks, .maxSets = 1, .poolSizeCount = count, .pPoolSizes = sizes};
    VkDescriptorSetAllocateInfo allocation = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1, .pSetLayouts = layout};
    MUST(vkCreateDescriptorPool(device, &pool, NULL, &allocation.descriptorPool));
    VkDescriptorSet set;
    MUST(vkAllocateDescriptorSets(device, &allocation, &set));

    for (const struct binding *it = BINDINGS; it < BINDINGS + COUNT(BINDINGS); it++) {
        if (it->set != number || (it->format == VK_FORMAT_R64_UINT && !has_wide_images))
            continue;
        if (it->type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
            fill_inline_block(set, *it);
        else
            for (uint32_t element = 0; element < it->count; element++)
                describe(set, *it, element, it == BINDINGS ? results : inputs);
    }
    return set;
}

static void dispatch(const char *path, struct buffer inputs, struct buffer results)
{
    struct {
        VkDeviceAddress inputs, results;
        uint32_t words[28];
    } pushed = {inputs.address, results.address, {0}};
    for (size_t i = 0; i < COUNT(pushed.words); i++)
        pushed.words[i] = random_word();
    VkDescriptorSetLayout layouts[SETS];
    VkDescriptorSet sets[SETS];
    for (uint32_t i = 0; i < SETS; i++)
        sets[i] = make_set(i, inputs.handle, results.handle, &layouts[i]);

    VkPushConstantRange range = {VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof pushed};
    VkPipelineLayoutCreateInfo layout = {TYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, SETS, layouts, 1, &range};
    VkComputePipelineCreateInfo info = {TYPE(COMPUTE_PIPELINE_CREATE_INFO), .stage = load_stage(VK_SHADER_STAGE_COMPUTE_BIT, path)};
    MUST(vkCreatePipelineLayout(device, &layout, NULL, &info.layout));
    VkPipeline pipeline;
    MUST(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));

    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, info.layout, 0, SETS, sets, 0, NULL);
    vkCmdPushConstants(commands, info.layout, range.stageFlags, 0, sizeof pushed, &pushed);
    vkCmdDispatch(commands, 1, 1, 1);
    finish();
}

/* Names the first invocation that differs in each row, and returns whether any does. */
static int differ(const uint32_t *found, const uint32_t *expected)
{
    int last_row = -1;
    for (int i = 0; i < RESULT_WORDS; i++) {
        if (found[i] != expected[i] && i / INVOCATIONS != last_row) {
            last_row = i / INVOCATIONS;
            fprintf(stderr, "result %d of invocation %d is %#x, and not %#x\n", last_row, i % INVOCATIONS, found[i], expected[i]);
        }
    }
    return last_row >= 0;
}

int main(int argc, char *argv[])
{
    must(argc == 4, "reading the arguments");
    open_device_for_compute();
    struct buffer inputs = make_buffer(INPUT_WORDS, 0);
    struct buffer results = make_buffer(RESULT_WORDS, 0);
    for (size_t i = 0; i < INPUT_WORDS; i++)
        inputs.words[i] = random_word();
    dispatch(argv[2], inputs, results);

    static uint32_t expected[RESULT_WORDS];
    if (strcmp(argv[1], "check") == 0) {
        must(read_file(argv[3], expected, sizeof expected) == sizeof expected, argv[3]);
        return differ(results.words, expected);
    }
    must(memcmp(results.words, expected, sizeof expected) != 0, "writing any result");
    FILE *file = fopen(argv[3], "wb");
    must(file && fwrite(results.words, sizeof expected, 1, file) == 1 && fclose(file) == 0, argv[3]);
    return 0;
}
