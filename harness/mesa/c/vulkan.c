/* Vulkan's loader takes the bridge for a driver, and this passes its calls on
 * to turnip.
 *
 * The emulator keeps every image linear, whatever its tiling, which nothing
 * can tell as long as only the GPU touches it. A host image copy would write
 * real tiles. So an image that allows such copies is created linear. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "bridge.h"

enum { TILING_OPTIMAL, TILING_LINEAR };
enum { USAGE_HOST_TRANSFER = 0x400000, STENCIL_USAGE_INFO = 1000246000 };
enum { ERROR_INCOMPATIBLE_DRIVER = -9, ERROR_FORMAT_NOT_SUPPORTED = -11 };

/* VkImageStencilUsageCreateInfo, or the start of any other link of a chain. */
struct link {
    uint32_t type;
    const struct link *next;
    uint32_t stencil_usage;
};
/* VkImageCreateInfo */
struct image {
    uint32_t type;
    const struct link *next;
    uint32_t before[9], tiling, usage, sharing, family_count;
    const uint32_t *families;
    uint32_t layout;
};
/* VkDeviceImageMemoryRequirements and VkDeviceImageSubresourceInfo */
struct question {
    uint32_t type;
    const void *next;
    const struct image *image;
    uint64_t part;
};

typedef void *(*lookup)(void *, const char *);
typedef void (*query)(void *, const struct question *, void *);

static lookup real_device_lookup;
static int (*real_create_image)(void *, const struct image *, const void *, uint64_t *);
static query real_memory_requirements, real_subresource_layout;

static void *from_turnip(const char *name)
{
    static void *turnip;
    if (!turnip && !(turnip = dlopen("libvulkan_freedreno.so", RTLD_NOW))) {
        fprintf(stderr, "shadersim's bridge cannot load turnip: %s\n", dlerror());
        return NULL;
    }
    return dlsym(turnip, name);
}

static bool is_for_host(const struct image *image)
{
    uint32_t usage = image->usage;
    for (const struct link *link = image->next; link; link = link->next)
        usage |= link->type == STENCIL_USAGE_INFO ? link->stencil_usage : 0;
    return usage & USAGE_HOST_TRANSFER;
}

static struct image untiled(const struct image *image)
{
    struct image copy = *image;
    if (copy.tiling == TILING_OPTIMAL && is_for_host(image))
        copy.tiling = TILING_LINEAR;
    return copy;
}

static int create_image(void *device, const struct image *wanted, const void *allocator, uint64_t *handle)
{
    struct image image = untiled(wanted);
    if (image.tiling != TILING_LINEAR && is_for_host(&image)) {
        report_lack("a host image copy in the tiled layout of a DRM format modifier");
        return ERROR_FORMAT_NOT_SUPPORTED;
    }
    return real_create_image(device, &image, allocator, handle);
}

static void ask(query real, void *device, const struct question *wanted, void *answer)
{
    struct image image = untiled(wanted->image);
    struct question question = *wanted;
    question.image = &image;
    real(device, &question, answer);
}

static void memory_requirements(void *device, const struct question *question, void *answer)
{
    ask(real_memory_requirements, device, question, answer);
}

static void subresource_layout(void *device, const struct question *question, void *answer)
{
    ask(real_subresource_layout, device, question, answer);
}

static void *device_lookup(void *device, const char *name);

/* Ours in place of one of turnip's functions, if we have one of that name. */
static void *wrapped(const char *name, void *real)
{
    static const struct {
        const char *name;
        void *real, *own;
    } wrappers[] = {
        {"vkGetDeviceProcAddr", &real_device_lookup, device_lookup},
        {"vkCreateImage", &real_create_image, create_image},
        {"vkGetDeviceImageMemoryRequirements", &real_memory_requirements, memory_requirements},
        {"vkGetDeviceImageMemoryRequirementsKHR", &real_memory_requirements, memory_requirements},
        {"vkGetDeviceImageSubresourceLayout", &real_subresource_layout, subresource_layout},
        {"vkGetDeviceImageSubresourceLayoutKHR", &real_subresource_layout, subresource_layout},
    };
    for (size_t i = 0; real && i < sizeof wrappers / sizeof *wrappers; i++) {
        if (strcmp(name, wrappers[i].name) == 0) {
            memcpy(wrappers[i].real, &real, sizeof real);
            return wrappers[i].own;
        }
    }
    return real;
}

static void *device_lookup(void *device, const char *name)
{
    return wrapped(name, real_device_lookup(device, name));
}

void *vk_icdGetInstanceProcAddr(void *instance, const char *name)
{
    lookup real = from_turnip(__func__);
    return real ? wrapped(name, real(instance, name)) : NULL;
}

void *vk_icdGetPhysicalDeviceProcAddr(void *instance, const char *name)
{
    lookup real = from_turnip(__func__);
    return real ? real(instance, name) : NULL;
}

int vk_icdNegotiateLoaderICDInterfaceVersion(uint32_t *version)
{
    int (*real)(uint32_t *) = from_turnip(__func__);
    return real ? real(version) : ERROR_INCOMPATIBLE_DRIVER;
}
