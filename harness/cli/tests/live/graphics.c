/* Uses Vulkan's fences, semaphores, events, queries, copies and draws, and prints what comes of each.
 *
 *     graphics [SCENE]
 *
 * Every driver must print the same. It needs quad.vert.spv and quad.frag.spv in the working folder. */
#include <stdbool.h>
#include <unistd.h>

#include "device.h"

#define EXTENSION(name) ((PFN_##name)vkGetDeviceProcAddr(device, #name))

enum { SIDE = 64, TEXTURE_WIDTH = 96, TEXTURE_HEIGHT = 48, LEVELS = 5, MILLISECOND = 1000000 };
enum { BUFFER_USAGE = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT |
                      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_COUNTER_BUFFER_BIT_EXT };
/* Debian 12's headers are older than VK_EXT_host_image_copy. */
static const VkStructureType HOST_COPY_FEATURES = 1000270000, MEMORY_TO_IMAGE = 1000270002, COPY_TO_IMAGE = 1000270005;
enum { USAGE_HOST_TRANSFER = 0x400000 };

struct image {
    VkImage handle;
    VkImageView view;
    VkImageCreateInfo info;
};

/* quad.glsl declares the same. */
struct pushed {
    float corners[4], scale;
    uint32_t tint;
};

static VkImageSubresourceLayers level_of(struct image image, uint32_t level)
{
    return (VkImageSubresourceLayers){VK_IMAGE_ASPECT_COLOR_BIT, level, 0, image.info.arrayLayers};
}

/* In the general layout. Fields that are 0 take the values of a plain target. */
static struct image make_image(VkImageCreateInfo info)
{
    info.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO;
    info.imageType = VK_IMAGE_TYPE_2D;
    info.format = info.format ?: VK_FORMAT_R8G8B8A8_UNORM;
    info.extent = (VkExtent3D){info.extent.width ?: SIDE, info.extent.height ?: SIDE, 1};
    info.mipLevels = info.mipLevels ?: 1;
    info.arrayLayers = info.arrayLayers ?: 1;
    info.samples = info.samples ?: 1;
    info.usage |= VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                  VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    struct image image = {.info = info};
    MUST(vkCreateImage(device, &info, NULL, &image.handle));
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device, image.handle, &needs);
    MUST(vkBindImageMemory(device, image.handle, allocate(needs, &(void *){NULL}), 0));

    VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, info.mipLevels, 0, info.arrayLayers};
    VkImageMemoryBarrier layout = {TYPE(IMAGE_MEMORY_BARRIER), .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image.handle,
                                   .subresourceRange = whole};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, NULL, 0, NULL, 1, &layout);
    VkImageViewCreateInfo view = {TYPE(IMAGE_VIEW_CREATE_INFO), .image = image.handle, .format = info.format, .subresourceRange = whole,
                                  .viewType = info.arrayLayers > 1 ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D};
    MUST(vkCreateImageView(device, &view, NULL, &image.view));
    return image;
}

static struct buffer random_buffer(size_t words)
{
    struct buffer buffer = make_buffer(words, BUFFER_USAGE);
    for (size_t i = 0; i < words; i++)
        buffer.words[i] = random_word();
    return buffer;
}

/* Each level comes from rows that are neither aligned nor packed. */
static struct image random_texture(VkFormat format)
{
    struct image image = make_image((VkImageCreateInfo){.format = format, .extent = {TEXTURE_WIDTH, TEXTURE_HEIGHT, 1}, .mipLevels = LEVELS});
    struct buffer source = random_buffer(2 * TEXTURE_WIDTH * TEXTURE_HEIGHT);
    for (uint32_t level = 0; level < LEVELS; level++) {
        VkExtent3D extent = {TEXTURE_WIDTH >> level, TEXTURE_HEIGHT >> level, 1};
        VkBufferImageCopy copy = {4 + 20 * level, extent.width + 3, 0, level_of(image, level), {0}, extent};
        vkCmdCopyBufferToImage(commands, source.handle, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    }
    barrier();
    return image;
}

/* Prints a digest of an image of four bytes to a pixel, and the pixel at its middle. */
static void show(const char *name, struct image image)
{
    VkExtent3D extent = image.info.extent;
    size_t words = extent.width * extent.height * image.info.arrayLayers;
    struct buffer pixels = make_buffer(words, BUFFER_USAGE);
    barrier();
    VkBufferImageCopy copy = {.imageSubresource = level_of(image, 0), .imageExtent = extent};
    vkCmdCopyImageToBuffer(commands, image.handle, VK_IMAGE_LAYOUT_GENERAL, pixels.handle, 1, &copy);
    finish();
    uint32_t digest = 0;
    for (size_t i = 0; i < words; i++)
        digest = (digest ^ digest >> 15) * 0x01000193 + pixels.words[i];
    printf("%s: %08x, with %08x\n", name, digest, pixels.words[extent.height / 2 * extent.width + extent.width / 2]);
}

static VkPipelineLayout layout;

/* Binds the one pipeline. Its texture is in set 1 and its sampler in set 2, and set 0 has decoys. */
static void bind(struct image target, struct image texture, uint32_t views)
{
    const VkDescriptorType types[] = {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLER};
    VkDescriptorSetLayout set_layouts[COUNT(types)];
    VkDescriptorSet sets[COUNT(types)];
    for (uint32_t i = 0; i < COUNT(types); i++) {
        VkDescriptorSetLayoutBinding binding = {0, types[i], 1, VK_SHADER_STAGE_FRAGMENT_BIT, NULL};
        VkDescriptorSetLayoutCreateInfo info = {TYPE(DESCRIPTOR_SET_LAYOUT_CREATE_INFO), .bindingCount = 1, .pBindings = &binding};
        MUST(vkCreateDescriptorSetLayout(device, &info, NULL, &set_layouts[i]));
        VkDescriptorPoolCreateInfo pool = {TYPE(DESCRIPTOR_POOL_CREATE_INFO), NULL, 0, 1, 1, &(VkDescriptorPoolSize){types[i], 1}};
        VkDescriptorSetAllocateInfo allocation = {TYPE(DESCRIPTOR_SET_ALLOCATE_INFO), .descriptorSetCount = 1, .pSetLayouts = &set_layouts[i]};
        MUST(vkCreateDescriptorPool(device, &pool, NULL, &allocation.descriptorPool));
        MUST(vkAllocateDescriptorSets(device, &allocation, &sets[i]));

        VkSamplerAddressMode wrap = i == 0 ? VK_SAMPLER_ADDRESS_MODE_REPEAT : VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
        VkSamplerCreateInfo sampler = {TYPE(SAMPLER_CREATE_INFO), .addressModeU = wrap, .addressModeV = wrap, .maxLod = LEVELS,
                                       .borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE};
        VkDescriptorImageInfo image = {.imageView = i == 0 ? make_image((VkImageCreateInfo){0}).view : texture.view,
                                       .imageLayout = VK_IMAGE_LAYOUT_GENERAL};
        MUST(vkCreateSampler(device, &sampler, NULL, &image.sampler));
        vkUpdateDescriptorSets(device, 1, &(VkWriteDescriptorSet){TYPE(WRITE_DESCRIPTOR_SET), NULL, sets[i], 0, 0, 1, types[i], &image, NULL, NULL}, 0, NULL);
    }
    VkPushConstantRange range = {VK_SHADER_STAGE_ALL_GRAPHICS, 0, sizeof(struct pushed)};
    MUST(vkCreatePipelineLayout(device, &(VkPipelineLayoutCreateInfo){TYPE(PIPELINE_LAYOUT_CREATE_INFO), NULL, 0, COUNT(sets), set_layouts, 1, &range}, NULL, &layout));

    VkPipelineShaderStageCreateInfo stages[] = {load_stage(VK_SHADER_STAGE_VERTEX_BIT, "quad.vert.spv"),
                                                load_stage(VK_SHADER_STAGE_FRAGMENT_BIT, "quad.frag.spv")};
    VkGraphicsPipelineCreateInfo info = {
        TYPE(GRAPHICS_PIPELINE_CREATE_INFO), .stageCount = COUNT(stages), .pStages = stages, .layout = layout,
        .pNext = &(VkPipelineRenderingCreateInfo){TYPE(PIPELINE_RENDERING_CREATE_INFO), NULL, views, 1, &target.info.format, 0, 0},
        .pVertexInputState = &(VkPipelineVertexInputStateCreateInfo){TYPE(PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO)},
        .pInputAssemblyState = &(VkPipelineInputAssemblyStateCreateInfo){TYPE(PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO),
                                                                         .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP},
        .pViewportState = &(VkPipelineViewportStateCreateInfo){TYPE(PIPELINE_VIEWPORT_STATE_CREATE_INFO), NULL, 0,
                                                               1, &(VkViewport){0, 0, SIDE, SIDE, 0, 1}, 1, &(VkRect2D){{0}, {SIDE, SIDE}}},
        .pRasterizationState = &(VkPipelineRasterizationStateCreateInfo){TYPE(PIPELINE_RASTERIZATION_STATE_CREATE_INFO), .lineWidth = 1},
        .pMultisampleState = &(VkPipelineMultisampleStateCreateInfo){TYPE(PIPELINE_MULTISAMPLE_STATE_CREATE_INFO),
                                                                     .rasterizationSamples = target.info.samples},
        .pColorBlendState = &(VkPipelineColorBlendStateCreateInfo){TYPE(PIPELINE_COLOR_BLEND_STATE_CREATE_INFO), .attachmentCount = 1,
                                                                   .pAttachments = &(VkPipelineColorBlendAttachmentState){.colorWriteMask = 15}},
    };
    VkPipeline pipeline;
    MUST(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, COUNT(sets), sets, 0, NULL);
}

/* Begins a pass that clears its target. */
static void begin_pass(struct image target, struct image texture, uint32_t views)
{
    bind(target, texture, views);
    VkRenderingAttachmentInfo colour = {TYPE(RENDERING_ATTACHMENT_INFO), .imageView = target.view, .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
                                        .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .clearValue.color.float32 = {0.2f, 0.4f, 0.6f, 1}};
    vkCmdBeginRendering(commands, &(VkRenderingInfo){TYPE(RENDERING_INFO), NULL, 0, {{0}, {SIDE, SIDE}}, 1, views, 1, &colour, NULL, NULL});
}

/* Coming draws cover a square. The tint is added to each channel, with `scale` texels to a pixel. */
static void place(float x, float y, float side, float scale, uint32_t tint)
{
    struct pushed pushed = {{x, y, x + side, y + side}, scale, tint};
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL_GRAPHICS, 0, sizeof pushed, &pushed);
}

static void draw_each_level(const char *name, struct image target, struct image texture, uint32_t views)
{
    begin_pass(target, texture, views);
    for (uint32_t level = 0; level < LEVELS; level++) {
        place(16 + 4 * level, 20 - 4 * level, 32 >> level, 1 << level, level);
        vkCmdDraw(commands, 4, 1, 0, 0);
    }
    vkCmdEndRendering(commands);
    show(name, target);
}

static void levels(void)
{
    const VkFormat formats[] = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM};
    for (size_t i = 0; i < COUNT(formats); i++) {
        struct image target = make_image((VkImageCreateInfo){.format = formats[i % 2]});
        draw_each_level("levels", target, random_texture(formats[i]), 0);
    }
}

static void multiview(void)
{
    struct image target = make_image((VkImageCreateInfo){.arrayLayers = 4});
    draw_each_level("views 0, 1 and 3", target, random_texture(0), 0xb);
}

static void host_copy(void)
{
    struct image image = make_image((VkImageCreateInfo){.usage = USAGE_HOST_TRANSFER});
    finish();
    struct {
        VkBaseInStructure base;
        const void *bytes;
        uint32_t row_length, rows;
        VkImageSubresourceLayers level;
        VkOffset3D offset;
        VkExtent3D extent;
    } region = {{MEMORY_TO_IMAGE, NULL}, random_buffer(SIDE * SIDE).words, 0, 0, level_of(image, 0), {0}, image.info.extent};
    struct {
        VkBaseInStructure base;
        uint32_t flags;
        VkImage image;
        uint32_t layout, count;
        const void *regions;
    } copy = {{COPY_TO_IMAGE, NULL}, 0, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &region};
    MUST(((VkResult(*)(VkDevice, void *))vkGetDeviceProcAddr(device, "vkCopyMemoryToImageEXT"))(device, &copy));
    show("host copy", image);
}

/* Turnip copies between such images by drawing. */
static void samples(void)
{
    struct image drawn = make_image((VkImageCreateInfo){.samples = 4});
    struct image copied = make_image((VkImageCreateInfo){.samples = 4});
    struct image resolved = make_image((VkImageCreateInfo){0});
    VkImageSubresourceRange whole = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    vkCmdClearColorImage(commands, copied.handle, VK_IMAGE_LAYOUT_GENERAL, &(VkClearColorValue){.float32 = {1, 0, 0.8f, 0}}, 1, &whole);
    begin_pass(drawn, random_texture(0), 0);
    place(4, 8, 40, 1, 0);
    vkCmdDraw(commands, 4, 1, 0, 0);
    VkClearAttachment clear = {VK_IMAGE_ASPECT_COLOR_BIT, 0, {.color.float32 = {0, 1, 0.2f, 0}}};
    vkCmdClearAttachments(commands, 1, &clear, 1, &(VkClearRect){{{9, 11}, {7, 5}}, 0, 1});
    vkCmdEndRendering(commands);
    barrier();
    VkImageCopy copy = {level_of(drawn, 0), {3, 5, 0}, level_of(copied, 0), {10, 1, 0}, {45, 51, 1}};
    vkCmdCopyImage(commands, drawn.handle, VK_IMAGE_LAYOUT_GENERAL, copied.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &copy);
    barrier();
    VkImageResolve resolve = {level_of(copied, 0), {0}, level_of(resolved, 0), {0}, resolved.info.extent};
    vkCmdResolveImage(commands, copied.handle, VK_IMAGE_LAYOUT_GENERAL, resolved.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &resolve);
    show("samples", resolved);
}

static void conditions(void)
{
    struct image target = make_image((VkImageCreateInfo){0});
    struct buffer values = make_buffer(4, BUFFER_USAGE);
    values.words[1] = 7;
    begin_pass(target, random_texture(0), 0);
    for (uint32_t i = 0; i < 4; i++) {
        VkConditionalRenderingBeginInfoEXT condition = {TYPE(CONDITIONAL_RENDERING_BEGIN_INFO_EXT), NULL, values.handle, i % 2 * 4, i / 2};
        EXTENSION(vkCmdBeginConditionalRenderingEXT)(commands, &condition);
        place(16 * i, 24, 16, 1, i);
        vkCmdDraw(commands, 4, 1, 0, 0);
        EXTENSION(vkCmdEndConditionalRenderingEXT)(commands);
    }
    vkCmdEndRendering(commands);
    show("conditions", target);
}

static VkQueryPool make_queries(VkQueryType type, VkQueryPipelineStatisticFlags statistics)
{
    VkQueryPool pool;
    MUST(vkCreateQueryPool(device, &(VkQueryPoolCreateInfo){TYPE(QUERY_POOL_CREATE_INFO), NULL, 0, type, 2, statistics}, NULL, &pool));
    vkCmdResetQueryPool(commands, pool, 0, 2);
    return pool;
}

static void queries(void)
{
    VkQueryPool samples = make_queries(VK_QUERY_TYPE_OCCLUSION, 0);
    VkQueryPool times = make_queries(VK_QUERY_TYPE_TIMESTAMP, 0);
    VkQueryPool statistics = make_queries(VK_QUERY_TYPE_PIPELINE_STATISTICS, VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                                                                                 VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                                                                                 VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT);
    struct buffer copied = random_buffer(4);
    struct buffer counter = make_buffer(1, BUFFER_USAGE);
    counter.words[0] = 8 + 4 * 12;
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, times, 0);
    begin_pass(make_image((VkImageCreateInfo){0}), random_texture(0), 0);
    place(3, 5, 10, 1, 0);
    vkCmdDraw(commands, 4, 1, 0, 0);
    vkCmdBeginQuery(commands, samples, 0, VK_QUERY_CONTROL_PRECISE_BIT);
    vkCmdBeginQuery(commands, statistics, 0, 0);
    vkCmdDraw(commands, 4, 3, 0, 0);
    EXTENSION(vkCmdDrawIndirectByteCountEXT)(commands, 1, 0, counter.handle, 0, 8, 12);
    vkCmdEndQuery(commands, statistics, 0);
    VkClearAttachment clear = {.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT};
    vkCmdClearAttachments(commands, 1, &clear, 1, &(VkClearRect){{{9, 11}, {7, 5}}, 0, 1});
    vkCmdEndQuery(commands, samples, 0);
    vkCmdEndRendering(commands);
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, times, 1);
    finish();
    vkCmdCopyQueryPoolResults(commands, samples, 0, 2, copied.handle, 0, 8, VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
    finish();
    printf("samples: %u, available: %u and %u\n", copied.words[0], copied.words[1], copied.words[3]);

    uint64_t values[3];
    MUST(vkGetQueryPoolResults(device, statistics, 0, 1, sizeof values, values, sizeof values, VK_QUERY_RESULT_64_BIT));
    printf("vertices: %lu, primitives: %lu, clipped: %lu\n", values[0], values[1], values[2]);
    MUST(vkGetQueryPoolResults(device, times, 0, 2, sizeof values, values, sizeof *values, VK_QUERY_RESULT_64_BIT));
    printf("time goes on: %d\n", values[1] > values[0]);
}

static VkFence make_fence(VkFenceCreateFlags flags)
{
    VkFence fence;
    MUST(vkCreateFence(device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO), NULL, flags}, NULL, &fence));
    return fence;
}

static void fences(void)
{
    VkFence both[] = {make_fence(0), make_fence(VK_FENCE_CREATE_SIGNALED_BIT)};
    printf("fresh fences: %d %d\n", vkGetFenceStatus(device, both[0]), vkGetFenceStatus(device, both[1]));
    for (VkBool32 all = 0; all < 2; all++)
        printf("wait for all = %u: %d\n", all, vkWaitForFences(device, 2, both, all, MILLISECOND));
    submit((VkSubmitInfo){0}, both[0]);
    printf("after a job: %d\n", vkWaitForFences(device, 2, both, VK_TRUE, UINT64_MAX));
    MUST(vkResetFences(device, 1, both));
    printf("after a reset: %d\n", vkGetFenceStatus(device, both[0]));
}

/* A job waits for a value that the host signals after submitting it. */
static void timeline(void)
{
    VkSemaphore semaphore;
    VkSemaphoreTypeCreateInfo type = {TYPE(SEMAPHORE_TYPE_CREATE_INFO), NULL, VK_SEMAPHORE_TYPE_TIMELINE, 3};
    MUST(vkCreateSemaphore(device, &(VkSemaphoreCreateInfo){TYPE(SEMAPHORE_CREATE_INFO), &type, 0}, NULL, &semaphore));
    struct buffer buffer = make_buffer(2, BUFFER_USAGE);
    vkCmdCopyBuffer(commands, buffer.handle, buffer.handle, 1, &(VkBufferCopy){0, 4, 4});
    VkTimelineSemaphoreSubmitInfo values = {TYPE(TIMELINE_SEMAPHORE_SUBMIT_INFO), NULL, 1, &(uint64_t){5}, 1, &(uint64_t){8}};
    submit((VkSubmitInfo){.pNext = &values, 1, &semaphore, &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                          .signalSemaphoreCount = 1, &semaphore}, VK_NULL_HANDLE);
    VkSemaphoreWaitInfo wait = {TYPE(SEMAPHORE_WAIT_INFO), NULL, 0, 1, &semaphore, values.pSignalSemaphoreValues};
    for (int is_signalled = 0; is_signalled < 2; is_signalled++) {
        VkResult result = vkWaitSemaphores(device, &wait, is_signalled ? UINT64_MAX : MILLISECOND);
        uint64_t value;
        MUST(vkGetSemaphoreCounterValue(device, semaphore, &value));
        printf("timeline: %d at %lu, with %u\n", result, value, buffer.words[1]);
        buffer.words[0] = 42;
        if (!is_signalled)
            MUST(vkSignalSemaphore(device, &(VkSemaphoreSignalInfo){TYPE(SEMAPHORE_SIGNAL_INFO), NULL, semaphore, 5}));
    }
}

/* A job waits for an event that the host sets after submitting it, and a second job waits behind that. */
static void events(void)
{
    VkEvent from_host, to_host;
    MUST(vkCreateEvent(device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &from_host));
    MUST(vkCreateEvent(device, &(VkEventCreateInfo){TYPE(EVENT_CREATE_INFO)}, NULL, &to_host));
    struct buffer buffer = make_buffer(3, BUFFER_USAGE);
    VkFence fence = make_fence(0);
    VkMemoryBarrier written = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_HOST_WRITE_BIT, VK_ACCESS_TRANSFER_READ_BIT};
    vkCmdWaitEvents(commands, 1, &from_host, VK_PIPELINE_STAGE_HOST_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 1, &written, 0, NULL, 0, NULL);
    vkCmdCopyBuffer(commands, buffer.handle, buffer.handle, 1, &(VkBufferCopy){0, 4, 4});
    vkCmdSetEvent(commands, to_host, VK_PIPELINE_STAGE_TRANSFER_BIT);
    submit((VkSubmitInfo){0}, VK_NULL_HANDLE);
    vkCmdCopyBuffer(commands, buffer.handle, buffer.handle, 1, &(VkBufferCopy){4, 8, 4});
    submit((VkSubmitInfo){0}, fence);
    printf("before the event: %d, %d\n", vkWaitForFences(device, 1, &fence, VK_TRUE, 5 * MILLISECOND), vkGetEventStatus(device, to_host));

    buffer.words[0] = 42;
    MUST(vkSetEvent(device, from_host));
    /* This asks nothing of the kernel. */
    while (vkGetEventStatus(device, to_host) != VK_EVENT_SET)
        usleep(1000);
    MUST(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
    printf("after it: %u %u\n", buffer.words[1], buffer.words[2]);
}

static void shared_fence(void)
{
    VkExportFenceCreateInfo export = {TYPE(EXPORT_FENCE_CREATE_INFO), NULL, VK_EXTERNAL_FENCE_HANDLE_TYPE_OPAQUE_FD_BIT};
    VkFenceGetFdInfoKHR request = {TYPE(FENCE_GET_FD_INFO_KHR), .handleType = export.handleTypes};
    MUST(vkCreateFence(device, &(VkFenceCreateInfo){TYPE(FENCE_CREATE_INFO), &export, 0}, NULL, &request.fence));
    printf("export: %d\n", EXTENSION(vkGetFenceFdKHR)(device, &request, &(int){-1}));
}

int main(int argc, char *argv[])
{
    const struct {
        const char *name;
        void (*play)(void);
        bool is_usual;
    } scenes[] = {
        {"levels", levels, true},   {"multiview", multiview, true},   {"host-copy", host_copy, true},
        {"samples", samples, true}, {"conditions", conditions, true}, {"queries", queries, true},
        {"fences", fences, true},   {"timeline", timeline, true},     {"events", events, true},
        {"shared-fence", shared_fence, false},
    };
    struct {
        VkBaseOutStructure base;
        VkBool32 has_it;
    } host_copies = {.base.sType = HOST_COPY_FEATURES};
    VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback = {TYPE(PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT), .pNext = &host_copies};
    VkPhysicalDeviceConditionalRenderingFeaturesEXT features = {TYPE(PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT), .pNext = &feedback};
    const char *extensions[] = {"VK_EXT_host_image_copy", "VK_EXT_transform_feedback", "VK_EXT_conditional_rendering", "VK_KHR_external_fence_fd"};
    open_device(&features, COUNT(extensions), extensions);
    for (size_t i = 0; i < COUNT(scenes); i++)
        if (argc > 1 ? strcmp(argv[1], scenes[i].name) == 0 : scenes[i].is_usual)
            scenes[i].play();
    return 0;
}
