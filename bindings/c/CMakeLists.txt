file(GLOB sources CONFIGURE_DEPENDS *.cpp)
target_sources(onepass PRIVATE ${sources})
