#pragma once

#include <memory>

namespace postern {

template <auto Release>
struct Releaser {
    template <typename Object>
    void operator()(Object* object) const {
        Release(object);
    }
};

// Owns an object of a C library, as in Handle<X509, X509_free>.
template <typename Object, auto Release>
using Handle = std::unique_ptr<Object, Releaser<Release>>;

}  // namespace postern
