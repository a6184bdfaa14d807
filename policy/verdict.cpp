#include "policy/verdict.hpp"

namespace postern {

std::string_view reason_code(Reason reason) {
    switch (reason) {
        case Reason::not_allowed:
            break;
        case Reason::denied:
            return "denied";
        case Reason::private_address:
            return "private-address";
        case Reason::name_mismatch:
            return "name-mismatch";
        case Reason::malformed:
            return "malformed";
        case Reason::not_approved:
            return "not-approved";
        case Reason::foreign_credential:
            return "foreign-credential";
    }
    return "not-allowed";
}

}  // namespace postern
