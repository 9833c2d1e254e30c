# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
set(share ${CMAKE_INSTALL_DATADIR}/jobtracker)

install(TARGETS jobtracker)
install(DIRECTORY proto/jobtracker/v1 DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/jobtracker)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY deploy/prometheus DESTINATION ${CMAKE_INSTALL_DOCDIR}/deploy)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES examples/jobtracker.toml deploy/prometheus/alerts.yml DESTINATION ${share})
# It is there once `./dev hadoop` has run.
install(FILES ${PROJECT_BINARY_DIR}/jobtracker-hadoop.jar DESTINATION ${share} OPTIONAL)
install(FILES deploy/systemd/jobtracker.service deploy/systemd/jobtracker-worker.service
        DESTINATION lib/systemd/system)
install(FILES deploy/systemd/sysusers.conf DESTINATION lib/sysusers.d RENAME jobtracker.conf)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The jobtracker developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "runs batch jobs where their data already is")
set(CPACK_PACKAGE_DESCRIPTION "A tracker, workers and a client for commands over files and Hive tables,
and for Hadoop's Java jobs without YARN.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "systemd-standalone-sysusers | systemd | systemd-sysusers, tzdata")
# Cyrus SASL loads these to log in to a metastore.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libsasl2-modules, libsasl2-modules-gssapi-mit")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS default-jre-headless)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/deploy/debian/postinst
                                       ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)
include(CPack)
