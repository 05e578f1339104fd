include(GNUInstallDirs)

# Libraries from outside the system's folders, such as conda's, must still be found.
set_target_properties(gemmflops PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# The component keeps the files of fetched libraries out of the packages.
install(TARGETS gemmflops COMPONENT product)
install(FILES include/gemmflops_plugin.h TYPE INCLUDE COMPONENT product)
install(DIRECTORY bench-configs DESTINATION ${CMAKE_INSTALL_DATADIR}/gemmflops COMPONENT product)
install(FILES README.md TYPE DOC COMPONENT product)
install(DIRECTORY docs results TYPE DOC COMPONENT product)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_INSTALL_CMAKE_PROJECTS "${PROJECT_BINARY_DIR};${PROJECT_NAME};product;/")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The gemmflops project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Checked matrix-multiplication benchmark for GPUs and CPUs")
set(CPACK_PACKAGE_DESCRIPTION "Times GEMM kernels and reports GFLOPS against the device's peak.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS g++)
include(CPack)
