#include "reality/bridge/core/qr_code.hpp"

#include <memory>

#include <qrencode.h>

#include "reality/codec/error.hpp"

namespace reality::bridge {

std::vector<std::string> qr_code_rows(const std::string& text) {
    constexpr std::size_t margin = 4;
    const std::unique_ptr<QRcode, void (*)(QRcode*)> code(
        QRcode_encodeString8bit(text.c_str(), 0, QR_ECLEVEL_M), QRcode_free);
    if (!code) throw Error("is too long for a QR code");
    const auto width = static_cast<std::size_t>(code->width);
    std::vector rows(width + 2 * margin, std::string(width + 2 * margin, '0'));
    for (std::size_t at = 0; at < width * width; ++at) {
        if ((code->data[at] & 1) != 0) rows[margin + at / width][margin + at % width] = '1';
    }
    return rows;
}

}  // namespace reality::bridge
