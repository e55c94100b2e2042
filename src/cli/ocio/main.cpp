// tessera-ocio FILE WIDTH HEIGHT CONFIG VIEW: takes the float RGB pixels in FILE from linear
// Rec. 709 through a view of an OpenColorIO configuration, in place. VIEW may be DISPLAY/VIEW.
#include <OpenColorIO/OpenColorIO.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <string>

namespace ocio = OCIO_NAMESPACE;

namespace
{

const int result_descriptor = 3; // PROCESS_RESULT_DESCRIPTOR of base/process.h.

// No role stands for it, so these are its names in Blender's and the ACES configurations.
const char *find_rec709(const ocio::ConstConfigRcPtr &config)
{
    for (const char *name : {"lin_rec709", "Linear Rec.709", "Linear Rec.709 (sRGB)", "lin_srgb",
                             "Utility - Linear - sRGB", "Linear"})
        if (config->getColorSpace(name))
            return name;
    throw std::runtime_error("its configuration has no colour space named lin_rec709");
}

ocio::ConstProcessorRcPtr find_view(const ocio::ConstConfigRcPtr &config, const std::string &wanted)
{
    std::string known;
    for (int i = 0; i < config->getNumDisplays(); i++) {
        std::string display = config->getDisplay(i);
        for (int j = 0; j < config->getNumViews(display.c_str()); j++) {
            std::string view = config->getView(display.c_str(), j), both = display + "/";
            both += view;
            if (wanted == both || (wanted == view && display == config->getDefaultDisplay()))
                return config->getProcessor(find_rec709(config), display.c_str(), view.c_str(),
                                            ocio::TRANSFORM_DIR_FORWARD);
            known += known.empty() ? "" : ", ";
            known += both;
        }
    }
    throw std::runtime_error("there is no view \"" + wanted + "\"; there are " + known);
}

void convert(char **arguments)
{
    long width = std::stol(arguments[2]), height = std::stol(arguments[3]);
    void *pixels = mmap(nullptr, 3 * sizeof(float) * width * height, PROT_READ | PROT_WRITE,
                        MAP_SHARED, open(arguments[1], O_RDWR), 0);
    if (pixels == MAP_FAILED)
        throw std::runtime_error("the picture cannot be mapped");
    ocio::PackedImageDesc image(pixels, width, height, 3);
    find_view(ocio::Config::CreateFromFile(arguments[4]), arguments[5])
        ->getDefaultCPUProcessor()
        ->apply(image);
}

} // namespace

int main(int argc, char **argv)
{
    if (argc != 6) {
        fputs("This is a part of `tessera render --ocio-view`.\n", stderr);
        return EXIT_FAILURE;
    }
    // An interrupted render still saves what it has.
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    try {
        convert(argv);
    } catch (const std::exception &failure) {
        dprintf(result_descriptor, "--ocio-view: %s: %s", argv[4], failure.what());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
