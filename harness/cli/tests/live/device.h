/* What the Vulkan programs of the tests share: one device, and one command buffer. */
#ifndef DEVICE_H
#define DEVICE_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define TYPE(name) .sType = VK_STRUCTURE_TYPE_##name
#define MUST(call) must((call) == VK_SUCCESS, #call)

struct buffer {
    VkBuffer handle;
    VkDeviceAddress address;
    uint32_t *words;
};

static VkPhysicalDevice gpu;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;

static inline void must(int holds, const char *what)
{
    if (!holds) {
        fprintf(stderr, "%s failed\n", what);
        exit(2);
    }
}

static inline uint32_t random_word(void)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static inline void begin_commands(void)
{
    VkCommandBufferAllocateInfo allocation = {TYPE(COMMAND_BUFFER_ALLOCATE_INFO), .commandBufferCount = 1};
    MUST(vkCreateCommandPool(device, &(VkCommandPoolCreateInfo){TYPE(COMMAND_POOL_CREATE_INFO)}, NULL, &allocation.commandPool));
    MUST(vkAllocateCommandBuffers(device, &allocation, &commands));
    MUST(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){TYPE(COMMAND_BUFFER_BEGIN_INFO)}));
}

/* With every feature that it has, but for robust access, and with those of the extensions that it has. `more` is the
 * chain of their features. */
static inline void open_device(void *more, uint32_t wanted_count, const char *const wanted[])
{
    VkInstance instance;
    VkApplicationInfo application = {TYPE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_3};
    MUST(vkCreateInstance(&(VkInstanceCreateInfo){TYPE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application}, NULL, &instance));
    uint32_t count = 1;
    must(vkEnumeratePhysicalDevices(instance, &count, &gpu) >= 0 && count == 1, "finding a GPU");

    VkPhysicalDeviceVulkan13Features third = {TYPE(PHYSICAL_DEVICE_VULKAN_1_3_FEATURES), .pNext = more};
    VkPhysicalDeviceVulkan12Features second = {TYPE(PHYSICAL_DEVICE_VULKAN_1_2_FEATURES), .pNext = &third};
    VkPhysicalDeviceVulkan11Features first = {TYPE(PHYSICAL_DEVICE_VULKAN_1_1_FEATURES), .pNext = &second};
    VkPhysicalDeviceFeatures2 features = {TYPE(PHYSICAL_DEVICE_FEATURES_2), .pNext = &first};
    vkGetPhysicalDeviceFeatures2(gpu, &features);
    features.features.robustBufferAccess = third.robustImageAccess = VK_FALSE;

    static VkExtensionProperties offered[512];
    const char *extensions[COUNT(offered)];
    VkDeviceQueueCreateInfo one = {TYPE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1, .pQueuePriorities = &(float){1}};
    VkDeviceCreateInfo info = {TYPE(DEVICE_CREATE_INFO), .pNext = &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &one,
                               .ppEnabledExtensionNames = extensions};
    count = COUNT(offered);
    MUST(vkEnumerateDeviceExtensionProperties(gpu, NULL, &count, offered));
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < wanted_count; j++)
            if (strcmp(offered[i].extensionName, wanted[j]) == 0)
                extensions[info.enabledExtensionCount++] = wanted[j];
    MUST(vkCreateDevice(gpu, &info, NULL, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);
    begin_commands();
}

/* Both drivers list coherent memory that the host can map first. */
static inline VkDeviceMemory allocate(VkMemoryRequirements needs, void **mapped)
{
    VkDeviceMemory memory;
    VkMemoryAllocateFlagsInfo flags = {TYPE(MEMORY_ALLOCATE_FLAGS_INFO), .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    MUST(vkAllocateMemory(device, &(VkMemoryAllocateInfo){TYPE(MEMORY_ALLOCATE_INFO), &flags, needs.size, 0}, NULL, &memory));
    MUST(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, mapped));
    memset(*mapped, 0, needs.size);
    return memory;
}

/* Of zeros. It can be a shader's resource, and serve for `more`. */
static inline struct buffer make_buffer(size_t words, VkBufferUsageFlags more)
{
    struct buffer buffer;
    VkBufferCreateInfo info = {TYPE(BUFFER_CREATE_INFO), .size = 4 * words,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                        VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | more};
    MUST(vkCreateBuffer(device, &info, NULL, &buffer.handle));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
    MUST(vkBindBufferMemory(device, buffer.handle, allocate(needs, (void **)&buffer.words), 0));
    buffer.address = vkGetBufferDeviceAddress(device, &(VkBufferDeviceAddressInfo){TYPE(BUFFER_DEVICE_ADDRESS_INFO), .buffer = buffer.handle});
    return buffer;
}

static inline size_t read_file(const char *path, void *content, size_t room)
{
    FILE *file = fopen(path, "rb");
    must(file != NULL, path);
    size_t size = fread(content, 1, room, file);
    must(fgetc(file) == EOF && fclose(file) == 0, path);
    return size;
}

static inline VkPipelineShaderStageCreateInfo load_stage(VkShaderStageFlagBits kind, const char *path)
{
    static uint32_t code[1 << 18];
    VkShaderModuleCreateInfo module = {TYPE(SHADER_MODULE_CREATE_INFO), .codeSize = read_file(path, code, sizeof code), .pCode = code};
    VkPipelineShaderStageCreateInfo stage = {TYPE(PIPELINE_SHADER_STAGE_CREATE_INFO), .stage = kind, .pName = "main"};
    MUST(vkCreateShaderModule(device, &module, NULL, &stage.module));
    return stage;
}

/* Makes all that was written before visible to all that follows, and to the host. */
static inline void barrier(void)
{
    VkMemoryBarrier all = {TYPE(MEMORY_BARRIER), NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                           VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT,
                         0, 1, &all, 0, NULL, 0, NULL);
}

/* Submits the commands with what `info` says besides, and begins new ones. */
static inline void submit(VkSubmitInfo info, VkFence fence)
{
    barrier();
    MUST(vkEndCommandBuffer(commands));
    info.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO;
    info.commandBufferCount = 1;
    info.pCommandBuffers = &commands;
    MUST(vkQueueSubmit(queue, 1, &info, fence));
    begin_commands();
}

static inline void finish(void)
{
    submit((VkSubmitInfo){0}, VK_NULL_HANDLE);
    MUST(vkQueueWaitIdle(queue));
}

#endif
